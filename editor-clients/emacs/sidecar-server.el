;;; sidecar-server.el --- The connection to sidecar  -*- lexical-binding: t; -*-

;;; Commentary:

;; One `sidecar lsp' process for every buffer, and its copy of their text.

;;; Code:

(require 'jsonrpc)
(require 'project)
(require 'subr-x)
(require 'url-util)

(defgroup sidecar nil
  "Long-term memory of a project, shared with coding assistants."
  :group 'tools)

(defcustom sidecar-program "sidecar"
  "The name or full path of the sidecar command."
  :type 'string)

(defconst sidecar--max-chars 1000000)
(defconst sidecar--timeout-seconds 60)

(defvar sidecar--connection nil)
(defvar sidecar--folders nil "The project roots that the connection has been told of.")
(defvar-local sidecar--opened nil "The connection and the URI with which this buffer is open.")
(defvar-local sidecar--version nil "The modification count of the text that was last sent.")
(defvar-local sidecar--sent nil "The diagnostics that were last sent.")
(defvar-local sidecar--hints nil)
(defvar sidecar--hints-hook nil "Run in a buffer whose hints have changed.")

;;;; The connection

(defun sidecar--connect ()
  "Return the connection, starting the server if need be."
  (unless (and sidecar--connection (jsonrpc-running-p sidecar--connection))
    (unless (executable-find sidecar-program)
      (user-error "Cannot find %s; install it, or set `sidecar-program'" sidecar-program))
    (setq sidecar--folders nil
          sidecar--connection
          (apply #'make-instance 'jsonrpc-process-connection
                 :name "sidecar"
                 :process #'sidecar--start-process
                 :notification-dispatcher #'sidecar--receive
                 ;; The log would hold the text of every file.
                 (if (slot-exists-p 'jsonrpc-process-connection '-events-buffer-config)
                     '(:events-buffer-config (:size 0))
                   '(:events-buffer-scrollback-size 0))))
    ;; The server takes messages in order, so Emacs need not wait for the reply.
    ;; In UTF-32, a column is a count of characters.
    (jsonrpc-async-request sidecar--connection :initialize
                           '(:processId nil :rootUri nil
                             :capabilities (:general (:positionEncodings ["utf-32"])))
                           :timeout sidecar--timeout-seconds
                           :error-fn (lambda (problem) (message "%s" (plist-get problem :message))))
    (jsonrpc-notify sidecar--connection :initialized (make-hash-table)))
  sidecar--connection)

(defun sidecar--start-process ()
  "Start the server, in no project's folder."
  (let ((default-directory (expand-file-name "~/")))
    (make-process :name "sidecar" :command (list sidecar-program "lsp")
                  :connection-type 'pipe :coding 'utf-8-emacs-unix :noquery t
                  :stderr (get-buffer-create "*sidecar stderr*"))))

(defun sidecar--notify (method &rest params)
  "Send the notification METHOD with the plist PARAMS."
  (jsonrpc-notify (sidecar--connect) method params))

(defun sidecar--request (method &rest params)
  "Return the result of METHOD for the plist PARAMS, in this buffer's project."
  (condition-case problem
      (jsonrpc-request (sidecar--connect) method
                       `(:project ,(expand-file-name default-directory) ,@params)
                       :timeout sidecar--timeout-seconds)
    (jsonrpc-error (user-error "%s" (alist-get 'jsonrpc-error-message (cddr problem))))))

(defun sidecar--receive (_connection method params)
  "Take the notification METHOD with PARAMS."
  (when (eq method 'textDocument/publishDiagnostics)
    (dolist (buffer (buffer-list))
      (with-current-buffer buffer
        (when (equal (cdr sidecar--opened) (plist-get params :uri))
          (setq sidecar--hints (plist-get params :diagnostics))
          (run-hooks 'sidecar--hints-hook))))))

;;;; Documents

(defmacro sidecar--quietly (&rest body)
  "Run BODY on the whole buffer, so that no failure can stop a save or a check."
  (declare (indent 0) (debug t))
  `(with-demoted-errors "sidecar: %S"
     (save-excursion (save-restriction (widen) (save-match-data ,@body)))))

(defun sidecar--uri (path)
  "Return the URI of the absolute PATH."
  (concat (if (string-prefix-p "/" path) "file://" "file:///")
          (url-hexify-string path url-path-allowed-chars)))

(defun sidecar--text ()
  "Return the buffer's text, or nil if it is too large or is not text."
  (when (and enable-multibyte-characters (<= (buffer-size) sidecar--max-chars))
    (let ((text (buffer-substring-no-properties (point-min) (point-max))))
      (unless (string-match-p "[\0\x3fff80-\x3fffff]" text) text))))

(defun sidecar--add-folder ()
  "Make this buffer's project part of the workspace."
  (when-let* ((project (project-current))
              (root (directory-file-name (expand-file-name (project-root project)))))
    (unless (member root sidecar--folders)
      (push root sidecar--folders)
      (sidecar--notify :workspace/didChangeWorkspaceFolders
                       :event `(:added [(:uri ,(sidecar--uri root) :name ,root)] :removed [])))))

(defun sidecar--sync ()
  "Bring the server's copy of the buffer up to date, and return its URI.
Return nil if the buffer cannot be sent."
  (let* ((text (and buffer-file-name (sidecar--text)))
         (opened (and text (cons (sidecar--connect) (sidecar--uri buffer-file-name))))
         (document (list :uri (cdr opened) :version (buffer-chars-modified-tick))))
    (unless (and (eq (car opened) (car sidecar--opened)) (equal (cdr opened) (cdr sidecar--opened)))
      (sidecar--close))
    (cond ((not text))
          ((not sidecar--opened)
           (sidecar--add-folder)
           (sidecar--notify :textDocument/didOpen :textDocument `(,@document :languageId "" :text ,text)))
          ((/= sidecar--version (buffer-chars-modified-tick))
           (sidecar--notify :textDocument/didChange
                            :textDocument document :contentChanges `[(:text ,text)])))
    (setq sidecar--opened opened
          sidecar--version (buffer-chars-modified-tick))
    (cdr opened)))

(defun sidecar--saved ()
  "Tell the server that the buffer is what is on disk."
  (sidecar--quietly
    (when-let* ((uri (sidecar--sync)))
      (sidecar--notify :textDocument/didSave :textDocument `(:uri ,uri) :text (sidecar--text)))))

(defun sidecar--close ()
  "Tell the server that the buffer is no longer open."
  (pcase-let ((`(,connection . ,uri) sidecar--opened))
    (setq sidecar--opened nil sidecar--sent nil sidecar--hints nil)
    (when (and connection (jsonrpc-running-p connection))
      (sidecar--quietly
        (jsonrpc-notify connection :textDocument/didClose `(:textDocument (:uri ,uri)))))))

(provide 'sidecar-server)
;;; sidecar-server.el ends here
