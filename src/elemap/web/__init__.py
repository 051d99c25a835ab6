"""The page and the JSON API that `elemap serve` offers."""
