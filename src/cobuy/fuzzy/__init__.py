"""Joins by Hamming distance (Afrati, Das Sarma, Menestrina, Parameswaran and Ullman, 2012)."""
