"""The product: from an export of reviews to a report."""
