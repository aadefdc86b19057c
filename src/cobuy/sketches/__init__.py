"""MinHash signatures, and the searches that use them."""
