"""The static site. Its templates and assets lie in the top-level `leaderboard` folder."""
