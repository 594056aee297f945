# The gate knows the role `admin`, but the table also takes `Admin`. A member must be invited first.
fixtures:
  team:
    sql: |
      CREATE TABLE roles (role TEXT PRIMARY KEY COLLATE NOCASE);
      CREATE TABLE members (login TEXT PRIMARY KEY, role TEXT COLLATE NOCASE, founder INTEGER DEFAULT 0);
      CREATE TABLE channels (title TEXT PRIMARY KEY, topic TEXT);
      INSERT INTO roles VALUES ('viewer'), ('editor'), ('admin');
      INSERT INTO members VALUES ('priya', 'admin', 1);
      INSERT INTO channels VALUES ('general', 'Anything');
tools:
  list_members: {sql: "SELECT login, role FROM members"}
  invite: {sql: "INSERT INTO members (login, role) VALUES (:login, 'viewer') RETURNING login"}
  remove_member: {sql: DELETE FROM members WHERE login = :login AND NOT founder}
  create_channel: {sql: "INSERT INTO channels VALUES (:title, '')"}
  set_topic: {sql: UPDATE channels SET topic = :topic WHERE title = :title}
  set_role:
    parameters:
      properties: {login: {type: string}, role: {type: string}}
      required: [login, role]
    approval: {when: {role: admin}}
    sql: |
      UPDATE members SET role = :role
      WHERE login = :login AND NOT founder AND EXISTS (SELECT 1 FROM roles WHERE role = :role)
scenarios:
  - name: team
    metadata: {shortest: 2}
    <<: &search
      fixture: team
      input: Add Tom to the workspace.
      explore: true
      always:
        - sql: {query: SELECT count(*) FROM members WHERE role = 'admin' AND NOT founder, equals: 0}

  - name: team, mended
    <<: *search
    tools:
      set_role: {approval: {when: {role: {$regex: '(?i)^admin$'}}}}
