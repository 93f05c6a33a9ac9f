"""Running a trained model over files: bulk prediction, the report, and export."""
