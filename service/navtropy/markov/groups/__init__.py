"""Groups of users and of pages (Deng, Zheng, Yang and Zhao)."""
