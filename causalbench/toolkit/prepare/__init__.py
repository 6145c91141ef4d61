"""What a recording needs before it is modelled; see docs/trust.md#adjustment. `pipeline.prepare` is the way in."""
