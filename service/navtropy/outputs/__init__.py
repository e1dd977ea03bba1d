"""What people and programs read: metrics, the API, the dashboard and reports."""
