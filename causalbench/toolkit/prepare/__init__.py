"""What a recording needs before it is modelled; see docs/adjustment.md. `pipeline.prepare` is the way in."""
