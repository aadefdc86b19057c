"""The batch jobs on Spark. It only cuts, ships and collects blocks; the searches are the same.

reading -> parts -> grid -> jobs -> results. Nothing outside this folder imports PySpark.
"""
