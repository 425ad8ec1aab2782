"""Events to turns, trees, contexts and plans. No UI, files or clock."""
