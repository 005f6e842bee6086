"""Parts of pages. Each module draws one, with `render(workspace)`."""
