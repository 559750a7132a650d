"""Rate a few films, and see what to watch next.

python examples/film_night.py            # the example catalogue, with no download
python examples/film_night.py ml-100k    # or any other data with these films in it
"""

import sys

from sagrs.recommend import Recommender

recommender = Recommender.from_path(sys.argv[1] if len(sys.argv) > 1 else "example")
title = recommender.catalogue.title
session = recommender.session(seed=1)

for words, stars in {"alien 1979": 5, "the shining": 5, "psycho 1960": 4, "grease 1978": 1}.items():
    (film,) = recommender.search(words, limit=1)
    session.rate(film, stars)

print("Rate next:", "; ".join(map(title, session.suggest(3))))
print("Watch next:")
films = session.recommend(5)
for film, stars, why in zip(films, session.predict(films), session.explain_all(films), strict=True):
    print(f"  {stars:.1f}  {title(film)}: {why}")
