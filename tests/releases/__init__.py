"""What each release stored, and the command that adds the current one."""
