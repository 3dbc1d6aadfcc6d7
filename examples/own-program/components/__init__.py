"""The team's own components. upkeep's are `upkeep.components`, so the names do not clash."""
