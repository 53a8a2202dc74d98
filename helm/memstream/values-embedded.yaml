# One pod with a volume. It needs no other service and no operator.
profile: embedded
