"""The words that people use in tables of items and ratings. A preferred name comes first."""

RELEASE_DATE = "release date"  # also the name of that attribute
YES_OR_NO = {"yes": 1, "y": 1, "true": 1, "no": 0, "n": 0, "false": 0}

# The columns of items
ID = ("item id", "movie id", "film id", "book id", "product id", "id", "isbn", "sku", "item")
TITLE = ("title", "name", "movie", "film", "book", "product")
ORIGINAL_TITLE = ("original title", "alternative title", "aka")
YEAR = ("release year", "year", "original publication year", "publication year", "year published")
DATE = (RELEASE_DATE, "released", *YEAR, "published", "date")
AUTHOR = ("author", "authors", "book author", "artist", "artists")
CREATOR = (*AUTHOR, "director", "directors")
_ROLES = ("writer", "composer", "editor", "translator", "illustrator", "narrator", "actor")
PEOPLE = (*CREATOR, "cast", *_ROLES, *(f"{role}s" for role in _ROLES))
TAGS = ("genres", "genre", "tags", "categories", "category")

# The columns of ratings
USER = ("user id", "user", "person", "customer id", "customer", "member", "reader", "username")
ITEM = (*(name for name in ID if name != "id"), *TITLE, "id")  # "id" may number the rows
RATING = ("rating", "stars", "score", "thumb", "thumbs", "liked", "like", "vote")
TIME = ("timestamp", "time", "date", "rated at", "rated")
