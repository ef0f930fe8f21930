# The frontend, and the commands that manage models.
FROM python:3.14 AS build

# The language detector has no wheel for this Python, and the slim image has no compiler.
COPY . /src
RUN cd /src \
    && python deploy/docker/requirements.py frontend > requirements.txt \
    && pip install --no-cache-dir --prefix /installed --requirement requirements.txt \
    && pip install --no-cache-dir --prefix /installed --no-deps .

FROM python:3.14-slim

COPY --from=build /installed /usr/local
RUN useradd --uid 10001 --create-home nmtserve \
    && install --directory --owner nmtserve /models /keys /store

USER 10001
ENV NMTSERVE_MODEL_REPOSITORY=/models NMTSERVE_HOST=0.0.0.0 NMTSERVE_DATABASE_URL=sqlite:////store/store.db
EXPOSE 5000
ENTRYPOINT ["nmtserve"]
CMD ["serve"]
