"""Reading datasets and recorded batches into a trainer."""
