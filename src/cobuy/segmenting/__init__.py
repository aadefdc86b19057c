"""Groups of customers who buy alike: found in a graph, then described by their products."""
