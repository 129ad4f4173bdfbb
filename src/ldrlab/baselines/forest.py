"""scikit-learn's default random forest."""

from sklearn.ensemble import RandomForestClassifier

classifier = RandomForestClassifier()
