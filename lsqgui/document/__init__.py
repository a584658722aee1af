"""What a user works on and saves: the table, its series, the fit's spec and the figure's settings."""
