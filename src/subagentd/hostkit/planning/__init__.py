"""Where a host looks: the planner, and readers of settings, repositories, extensions and installed tools."""
