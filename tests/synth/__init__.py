"""Writers of synthetic traces: one module for each format, all fed by synth.rows."""
