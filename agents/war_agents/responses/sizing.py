def default_budget(*a):
    return 20000


def games_to_measure(*a):
    return 20000
