"""Pushing alerts to chats, pagers and webhooks."""

from navtropy.alerts.delivery.notifier import Notifier

__all__ = ["Notifier"]
