"""Checks that the truth lies inside the error bars of `gridstride price`. scripts/check-errors runs it."""
