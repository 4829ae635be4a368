"""GEF (Liu, Yin and Wang 2019): a rating, and the sub-scores or comments that explain it."""
