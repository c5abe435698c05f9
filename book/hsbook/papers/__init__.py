"""What the papers report, and how the scorecards judge their claims."""
