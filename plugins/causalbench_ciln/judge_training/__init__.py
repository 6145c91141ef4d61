"""How the judge of `ciln-plus` learns, from what the method finds in simulated systems."""
