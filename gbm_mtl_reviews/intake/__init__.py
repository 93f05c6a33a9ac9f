"""From an export to reviews: columns, fields, ratings, dates and repeats."""
