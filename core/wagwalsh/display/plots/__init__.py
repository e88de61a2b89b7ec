"""The plots of a notebook's report. Nothing else imports Matplotlib."""
