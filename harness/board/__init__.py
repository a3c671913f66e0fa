"""The leaderboard: submissions, their checks, their standings and the site."""
