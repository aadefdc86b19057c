"""From similar customers to products."""
