"""What every part uses: limits, threads, text, refusals, notes, and columns as numbers or labels."""
