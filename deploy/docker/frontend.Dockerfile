# The frontend, and the commands that manage models.
FROM python:3.12-slim

COPY . /src
RUN cd /src \
    && python deploy/docker/requirements.py frontend > requirements.txt \
    && pip install --no-cache-dir --requirement requirements.txt \
    && pip install --no-cache-dir --no-deps . \
    && rm -r /src \
    && useradd --uid 10001 --create-home nmtserve \
    && install --directory --owner nmtserve /models /keys /store

USER 10001
ENV NMTSERVE_MODEL_REPOSITORY=/models NMTSERVE_HOST=0.0.0.0 NMTSERVE_DATABASE_URL=sqlite:////store/store.db
EXPOSE 5000
ENTRYPOINT ["nmtserve"]
CMD ["serve"]
