"""One file a job. Each reads top to bottom as its data flow."""
