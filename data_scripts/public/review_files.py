"""The published files of real reviews in which we have labelled statements."""

from .pinned import PinnedFile
from .statements import Reviews

DMASTE = "NJUNLP/DMASTE/1be462cd7dd1479b314cc85234a59e8bc7cdf89b"
MAMS = "siat-nlp/MAMS-for-ABSA/cddcdb0f423b3fdb2c76b70744737abed3a00d17/data"
OATS = "RiTUAL-UH/OATS-ABSA/2089631462f06fc0d0ac07186fa65236e19784ce/data"

REVIEW_FILES = {
    "energy": Reviews(
        PinnedFile(
            "starred/energy.csv",
            "CHUKWUMERI/Energy-Companies-Customer-Reviews/6c04632a5a504239365a27533fdc3cd7c3d762da/Energy-Data.csv",
        ),
        ["Review"],
    ),
    "apps": Reviews(
        PinnedFile(
            "starred/apps.csv", "mendelevium/4-7-nlp/8e636f2068d0cf1ba166bf4e72570dd6c2ae5587/data/app_reviews.csv"
        ),
        ["comment"],
    ),
    "apps-long": Reviews(
        PinnedFile(
            "starred/apps-long.csv",
            "wilrsheff/sentiment-vs-star-ratings-analysis/3559b363dc323f95b230db056a3875f0b705f88d/"
            "data/app_reviews.csv",
        ),
        ["review_body"],
    ),
    "rentals": Reviews(
        PinnedFile(
            "starred/rentals.csv",
            "tyomachkaa/ai-acceptance-sharing-economy/b7c90d845b102ad4150ac02b1cd9a917c6293e63/"
            "data/trustpilot_reviews.csv",
        ),
        ["title", "body"],
    ),
    "restaurants": Reviews(
        PinnedFile(
            "starred/restaurants.csv",
            "DataCrack-Sushama/Zomato-Restaurant-Clustering/667b7efe0ac83f826095556056cfd2ef4cddab83/"
            "Zomato%20Restaurant%20reviews.csv",
        ),
        ["Review"],
    ),
    "en-garmin": Reviews(
        PinnedFile(
            "minibar/en-garmin.csv",
            "Jl-wei/mini-bar/bb6a7cfa064ebb4afbdd3853e7dbe6e31e0d3649/"
            "dataset/for_classification/Garmin%20Connect.en.csv",
        ),
        ["data"],
    ),
    "banking77": Reviews(
        PinnedFile(
            "banking77/train.csv",
            "PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/banking_data/train.csv",
        ),
        ["text"],
    ),
    "fr-garmin": Reviews(
        PinnedFile(
            "minibar/fr-garmin.csv",
            "Jl-wei/mini-bar/bb6a7cfa064ebb4afbdd3853e7dbe6e31e0d3649/"
            "dataset/for_classification/Garmin%20Connect.fr.csv",
        ),
        ["data"],
    ),
    "zh-aircon": Reviews(
        PinnedFile(
            "starred/zh-aircon.csv",
            "wangyr997/JDComment_project/e1551b90eae7f70efe2db6b36d5528f86371fa07/output/jd_comment_data.csv",
        ),
        ["评论内容"],
        "gb18030",
    ),
    "id-shop": Reviews(
        PinnedFile(
            "starred/id-shop.csv",
            "rhiosutoyo/PRDECT-ID-Indonesian-Product-Reviews-Dataset/5d4941b8e033cb59cd401690a5b166bb04ed0859/"
            "Dataset/PRDECT-ID%20Dataset.csv",
        ),
        ["Customer Review"],
    ),
    "cars": Reviews(
        PinnedFile(
            "starred/cars.csv",
            "Vidushibh/AutoReview-AI-Assistance-using-LLM/39d3fc7b3877d0cc169898d73a208c09e7e7b239/"
            "Scraped_Car_Review_dodge.csv",
        ),
        ["Review_Title", "Review"],
    ),
    "games": Reviews(
        PinnedFile(
            "starred/games.csv",
            "William0n/Animal-Crossing-Reviews/c9ae2d4b6e0ee732ec77f985fe0f9bcf3005074a/AC%20data.csv",
        ),
        ["text"],
        "cp1252",
    ),
    "accounting": Reviews(
        PinnedFile(
            "starred/accounting.csv",
            "priankr/app-reviews-extractor/abf833214840c56aca5aae460f7af39cb940f07a/examples/quickbooks_reviews.csv",
        ),
        ["review_text"],
    ),
    **{
        domain: Reviews(
            PinnedFile(f"dmaste/unlabelled/{domain}.txt", f"{DMASTE}/amazon/{domain}.txt"), pattern=r".*? #### (.*)"
        )
        for domain in ("electronics", "fashion", "home")
    },
    "coursera": Reviews(
        PinnedFile("oats/coursera/train.txt", f"{OATS}/coursera/quads/train.txt"), pattern=r"(.*)####.*"
    ),
    "mams": Reviews(
        PinnedFile("mams/terms-train.xml", f"{MAMS}/MAMS-ATSA/raw/train.xml"), pattern=r"<text>(.*)</text>"
    ),
    # It has no pinned checksum, but each labelled review has one of its own.
    "lounges": Reviews(
        PinnedFile(
            "exports/lounges.csv",
            "quankiquanki/skytrax-reviews-dataset/e0ca35cc34e504a366ea2e9a972f93852574d7c4/data/lounge.csv",
        ),
        ["content"],
    ),
}
