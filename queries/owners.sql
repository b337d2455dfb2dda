-- Who owns each signature: the operator, the payload image and its repository, or a test or CI add-on.
-- @param signature=%  a LIKE pattern
SELECT signature, owner_kind, operator, component, repo, operator_basis, count(DISTINCT run_id) AS runs
FROM breakages WHERE signature LIKE $signature
GROUP BY signature, owner_kind, operator, component, repo, operator_basis
ORDER BY signature, runs DESC, owner_kind, operator, component, repo, operator_basis
