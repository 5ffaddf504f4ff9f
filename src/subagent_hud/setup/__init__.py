"""Set-up: install, uninstall and doctor."""
