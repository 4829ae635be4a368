"""Named runner settings, chosen with `--runner-config`."""
