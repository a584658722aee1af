"""Document editing. Every edit can be undone, and notifies the workspace's listeners once."""
