"""PTransforms and model handlers around the plain functions of the cores."""
