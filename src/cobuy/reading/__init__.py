"""From files, frames and databases to `Purchases`.

files -> text | workbooks -> sheets -> layouts -> logs | lists -> lines -> assembly
"""
