"""Whose work is where: a tab's workspace, the store of them all, and the session that finds one."""
