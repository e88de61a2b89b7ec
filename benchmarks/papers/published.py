"""The figures that the papers print, in percent unless they are confidences or priors."""

# Andersen and Martinez, Table 3: wag, bag, high, low, avg, t-test.
TABLE_3 = {
    "bcw": (97.00, 96.71, 98.00, 94.57, 96.61, 0.92),
    "bc": (73.14, 72.80, 79.08, 61.58, 71.47, 0.70),
    "bupa": (69.26, 69.28, 78.26, 57.38, 67.61, -0.51),
    "credit": (84.93, 85.36, 90.00, 79.71, 85.19, -0.78),
    "echo": (89.34, 89.34, 94.67, 80.16, 87.90, -0.50),
    "sickeu": (96.52, 96.36, 97.28, 94.37, 95.95, 0.89),
    "hypoth": (98.29, 98.29, 98.96, 97.44, 98.22, 0.50),
    "ion": (88.62, 88.33, 94.03, 80.08, 87.84, 0.71),
    "promot": (91.55, 90.55, 100.00, 60.36, 84.51, 0.72),
    "sick": (96.87, 96.87, 97.64, 95.52, 96.69, 0.50),
    "sonar": (77.38, 75.90, 86.00, 64.36, 75.42, 0.91),
    "stger": (76.40, 75.70, 80.50, 68.00, 74.65, 0.88),
    "sthear": (83.33, 83.70, 90.00, 71.48, 82.42, -0.83),
    "tic": (98.33, 98.22, 99.06, 95.72, 97.85, 0.83),
    "voting": (95.19, 95.19, 97.02, 91.26, 94.82, 0.82),
}

# Their Table 4: the paper's tag, mean accuracy and Wilcoxon confidence, by our counterpart.
TABLE_4 = {
    "Wagged": ("wag", 87.74, ""),
    "MLP": ("bp", 86.90, "0.928"),
    "Perceptron": ("per", 84.17, "0.995"),
    "Decision tree": ("c4.5", 84.74, "0.989"),
    "Nearest neighbour": ("ib1", 84.99, "0.995"),
}

# Windeatt and Zor, Table 2, by our file name: their name, rows, majority's prior, Bayes error.
TABLE_2 = {
    "bcw": ("cancer", 699, 0.655, 3.1),
    "credit": ("card", 690, 0.555, 12.8),
    "credita": ("credita", 690, 0.555, 14.1),
    "diabetes": ("diabetes", 768, 0.651, 22.0),
    "heart": ("heart", 920, 0.553, 16.1),
    "ion": ("ion", 351, 0.641, 6.8),
    "voting": ("vote", 435, 0.614, 2.8),
}
