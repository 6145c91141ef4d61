"""The judge of `ciln-plus`: from all the evidence about a graph to a probability for each edge."""
