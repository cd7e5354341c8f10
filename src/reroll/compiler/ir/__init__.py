"""The intermediate representation: a graph of typed nodes, which is hash-consed and simplified as it is built.

Every node carries a range that holds in every lane.
"""
