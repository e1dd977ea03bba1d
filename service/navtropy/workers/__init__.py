"""The pipeline spread over a Kafka consumer group.

input topic -> reading -> clicks topic -> counting -> transitions topic -> summing
               (any key)  (by user)       (a shard)                        (one owner)
"""
