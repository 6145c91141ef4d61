"""One additive model for each target, which both the default method and the sizes of effects rest on."""
