"""The works that a report may cite."""

JASA = "Journal of the American Statistical Association"
# By how the text cites each: its authors and title, its journal, and its volume and pages.
WORKS = {
    "Ambroise and McLachlan 2002": (
        "Ambroise, C. and McLachlan, G. J. (2002). Selection bias in gene extraction on the basis "
        "of microarray gene-expression data.",
        "Proceedings of the National Academy of Sciences",
        "99, 6562–6566",
    ),
    "Barker and Rayens 2003": (
        "Barker, M. and Rayens, W. (2003). Partial least squares for discrimination.",
        "Journal of Chemometrics",
        "17, 166–173",
    ),
    "Benjamini and Hochberg 1995": (
        "Benjamini, Y. and Hochberg, Y. (1995). Controlling the false discovery rate: a practical "
        "and powerful approach to multiple testing.",
        "Journal of the Royal Statistical Society, Series B",
        "57, 289–300",
    ),
    "DeLong et al. 1988": (
        "DeLong, E. R., DeLong, D. M. and Clarke-Pearson, D. L. (1988). Comparing the areas under "
        "two or more correlated receiver operating characteristic curves: a nonparametric approach.",
        "Biometrics",
        "44, 837–845",
    ),
    "Dieterle et al. 2006": (
        "Dieterle, F., Ross, A., Schlotterbeck, G. and Senn, H. (2006). Probabilistic quotient "
        "normalization as robust method to account for dilution of complex biological mixtures. "
        "Application in 1H NMR metabonomics.",
        "Analytical Chemistry",
        "78, 4281–4290",
    ),
    "Friedman 1989": (
        "Friedman, J. H. (1989). Regularized discriminant analysis.",
        JASA,
        "84, 165–175",
    ),
    "Hastie et al. 1994": (
        "Hastie, T., Tibshirani, R. and Buja, A. (1994). Flexible discriminant analysis by optimal "
        "scoring.",
        JASA,
        "89, 1255–1270",
    ),
    "Loog and Duin 2004": (
        "Loog, M. and Duin, R. P. W. (2004). Linear dimensionality reduction via a heteroscedastic "
        "extension of LDA: the Chernoff criterion.",
        "IEEE Transactions on Pattern Analysis and Machine Intelligence",
        "26, 732–739",
    ),
    "Nadeau and Bengio 2003": (
        "Nadeau, C. and Bengio, Y. (2003). Inference for the generalization error.",
        "Machine Learning",
        "52, 239–281",
    ),
    "Obuchowski 1997": (
        "Obuchowski, N. A. (1997). Nonparametric analysis of clustered ROC curve data.",
        "Biometrics",
        "53, 567–578",
    ),
    "Ojala and Garriga 2010": (
        "Ojala, M. and Garriga, G. C. (2010). Permutation tests for studying classifier performance.",
        "Journal of Machine Learning Research",
        "11, 1833–1863",
    ),
    "Ounpraseuth et al. 2015": (
        "Ounpraseuth, S. T., Young, P. D., van Zyl, J. S., Nelson, T. W. and Young, D. M. (2015). "
        "Linear dimension reduction for multiple heteroscedastic multivariate normal populations.",
        "Open Journal of Statistics",
        "5, 311–333",
    ),
    "Pedregosa et al. 2011": (
        "Pedregosa, F. et al. (2011). Scikit-learn: machine learning in Python.",
        "Journal of Machine Learning Research",
        "12, 2825–2830",
    ),
    "Snell et al. 2018": (
        "Snell, K. I. E., Ensor, J., Debray, T. P. A., Moons, K. G. M. and Riley, R. D. (2018). "
        "Meta-analysis of prediction model performance across multiple studies: which scale helps "
        "ensure between-study normality for the C-statistic and calibration measures?",
        "Statistical Methods in Medical Research",
        "27, 3505–3522",
    ),
    "Van Calster et al. 2019": (
        "Van Calster, B., McLernon, D. J., van Smeden, M., Wynants, L. and Steyerberg, E. W. (2019). "
        "Calibration: the Achilles heel of predictive analytics.",
        "BMC Medicine",
        "17, 230",
    ),
    "Vickers and Elkin 2006": (
        "Vickers, A. J. and Elkin, E. B. (2006). Decision curve analysis: a novel method for "
        "evaluating prediction models.",
        "Medical Decision Making",
        "26, 565–574",
    ),
    "Wilson 1927": (
        "Wilson, E. B. (1927). Probable inference, the law of succession, and statistical inference.",
        JASA,
        "22, 209–212",
    ),
    "Zou and Donner 2008": (
        "Zou, G. Y. and Donner, A. (2008). Construction of confidence limits about effect measures: "
        "a general approach.",
        "Statistics in Medicine",
        "27, 1693–1702",
    ),
}
