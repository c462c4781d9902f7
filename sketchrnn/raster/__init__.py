"""From pixels to lines: telling ink from paper, finding edges, and tracing."""
